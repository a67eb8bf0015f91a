"""Times swathe beside other engines on TPC-H data. Run `python -m bench --help`."""
