"""The test cases of the specification, and a runner that scores any checker with them."""
