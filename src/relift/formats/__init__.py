"""Other tools' files, and our learners on them: Aleph's, ACE's and Alchemy's."""
