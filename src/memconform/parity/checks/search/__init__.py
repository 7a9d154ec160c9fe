"""Whether searches still find what they found. One set of searches serves a judge in each file here."""
