from qsprcore.cli import main

main()
