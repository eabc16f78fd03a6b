"""How right the answers are, without examples."""
