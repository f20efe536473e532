"""What is identifiable: classes of structures, claims about them, twins and the census."""
