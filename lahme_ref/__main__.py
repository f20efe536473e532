"""`python -m lahme_ref` is the `lahme` command."""

from lahme_ref.cli.app import app

if __name__ == "__main__":
    app(prog_name="lahme")
