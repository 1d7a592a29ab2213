from eddycat.cli import main

main()
