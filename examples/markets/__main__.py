from examples.harness import main

main(__package__)
