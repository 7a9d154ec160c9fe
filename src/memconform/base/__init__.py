"""What both packages stand on. It imports nothing of ours."""
