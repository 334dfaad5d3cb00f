from kern.frontends.cli import main

main(prog_name="kern")
