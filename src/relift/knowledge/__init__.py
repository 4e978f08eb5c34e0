"""Each kind of knowledge: its file, and how it acts."""
