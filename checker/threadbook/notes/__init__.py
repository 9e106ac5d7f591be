"""The notepad and the wiki in scratch/."""
