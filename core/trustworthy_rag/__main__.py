import sys

from trustworthy_rag.cli.main import main

sys.exit(main())
