"""The checks of parity, one in each file. `all.py` lists them."""
