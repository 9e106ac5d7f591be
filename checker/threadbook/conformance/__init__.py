"""The cases of the convention, and a runner that holds any checker against them."""
