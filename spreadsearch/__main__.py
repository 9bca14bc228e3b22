from spreadsearch.cli.app import main

main()
