"""Do some papers get cited more?"""
