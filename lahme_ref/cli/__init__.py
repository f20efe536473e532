"""The `lahme` command. It holds no logic: whatever it does, one Python call does too."""
