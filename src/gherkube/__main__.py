import sys

from gherkube.cli import main

sys.exit(main())
