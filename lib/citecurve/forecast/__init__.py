"""How often will a paper be cited?"""
