from runbook_gateway.cli import main

main()
