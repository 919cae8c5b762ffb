"""Starts the OperatorPolicy operator."""

from operators.operatorpolicy.policies import Policies
from operators.runtime import main

main("operatorpolicy", [Policies])
