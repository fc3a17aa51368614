"""`eout theory`: one subcommand a file. None loads the numerical libraries until it runs."""

from cyclopts import App, Group

from eout.cli.theory import bound, explore, growth, pla, risk, separable, simulate

command = App(
    name="theory",
    help="Run the bounds and algorithms of learning theory.",
    group_parameters=Group("Options", sort_key=0),
    help_epilogue="Example: eout theory bound --n 10000 --vc-dimension 3",
)
command.command(explore.command, name="explore", help_epilogue="", sort_key=-1)
command.command(bound.command, name="bound", help_epilogue="", sort_key=0)
command.command(growth.command, name="growth", help_epilogue="", sort_key=1)
command.command(separable.command, name="separable", help_epilogue="", sort_key=2)
command.command(pla.command, name="pla", help_epilogue="", sort_key=3)
command.command(risk.command, name="risk", help_epilogue="", sort_key=4)
command.command(simulate.command)
