"""The last commit of each finding and change, where the documents lie in a git checkout."""
