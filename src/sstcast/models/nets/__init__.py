"""Networks, trained as stacks. The only package that imports torch and Lightning."""
