"""The CoreNLP server's protocol, as far as its parser goes."""
