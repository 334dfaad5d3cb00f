from kern.frontends.start import main

main()
