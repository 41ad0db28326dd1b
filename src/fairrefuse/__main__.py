from fairrefuse.cli import main

main()
