"""What examples teach, and what they cost."""
