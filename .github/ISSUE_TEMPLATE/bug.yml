name: Bug report
description: A crash, a game that differs from nle's, or a command that fails
body:
  - type: textarea
    id: what
    attributes:
      label: What happened
      description: The command or the code that you ran, what it did, and what you expected.
    validations:
      required: true
  - type: textarea
    id: environment
    attributes:
      label: Output of nlectl env-report
      description: |
        Paste it as it is. It works without a built library, and withholds your paths, addresses, tokens, user name and host name.

        For a crash, shrink the reproducer and attach it:

        ```sh
        nlectl repro FILE.json --minimize
        nlectl env-report --attach FILE.min.json
        ```

        Add `--python PATH` if it was found on the nle of another interpreter, or `--library DIR` if on your own build.

        In Python, `nlectl.save_reproducer(crash.reproducer, "FILE.json")` writes one from a `GameCrashed`.
    validations:
      required: true
