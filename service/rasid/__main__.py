"""`python -m rasid` runs the command line."""

from rasid.cli.main import main

main()
