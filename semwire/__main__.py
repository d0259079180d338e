"""`python -m semwire` is the `semwire` command."""

from semwire.cli import main

if __name__ == "__main__":
    main()
