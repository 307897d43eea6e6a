"""The grammar of the script language, shipped as data."""
