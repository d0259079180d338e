"""Requests and answers, as REST, gRPC, the client and the command line all see them."""
