package main

var rulesCommand = newGroupCommand("rules", "Try rules on the past log, and take baselines for them")

func init() { root.AddCommand(rulesCommand) }
