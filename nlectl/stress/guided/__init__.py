"""`stress --guided` and `--corpus`: a search for unreached code, and the games that it keeps."""
