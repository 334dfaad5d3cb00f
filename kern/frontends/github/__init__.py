"""The GitHub Action. Each of its steps is a process, so that none both holds the token and runs tests."""
