"""Making banks of cut-outs, and taking stock of them. `assets.bank` has the format and its reader."""
