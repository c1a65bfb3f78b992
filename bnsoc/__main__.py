from bnsoc.cli import main

main()
