"""What the lessons share: a short way to write a graph, and the marking of exercises."""

from lahme_ref import InputError, formats


def graph(text, latents=""):
    """A graph from dagitty text, such as graph("F -> {a b c}", latents="F")."""
    declarations = "".join(f"{name} [latent]\n" for name in latents.split())
    return formats.parse(declarations + text, "dagitty").graph


def exercise(check):
    """Turn a check into a function that marks an answer. The check returns (right, reason)."""

    def mark(*answer, **named):
        if any(part is ... for part in (*answer, *named.values())):
            print("Not answered yet: replace each ... with your answer.")
            return
        try:
            right, reason = check(*answer, **named)
        except InputError as error:
            right, reason = False, error
        print(f"{'Right' if right else 'Not yet'}. {reason}")

    return mark
