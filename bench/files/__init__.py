"""What reading and writing each translated format cost."""
