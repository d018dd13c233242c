from torchframe.prof._command import main

if __name__ == "__main__":
    main()
