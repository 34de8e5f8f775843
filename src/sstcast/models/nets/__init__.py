"""Networks, trained as stacks. The only package that imports torch and Lightning."""

from sstcast.models.nets.net import Net

__all__ = ["Net"]
