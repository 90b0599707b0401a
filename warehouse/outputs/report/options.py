"""The report's flags."""

from warehouse.query.parameters import Parameter

PARAMETERS = (
    Parameter("project", "project", help="Only this project."),
    Parameter("baseline", "arm", help="The arm to compare the others with. Default: a guess that the page states."),
    Parameter("metric", "metric", is_list=True, help="A metric or glob to give verdicts on. Default: the headlines."),
    Parameter("direction", "higher|lower", help="Which way is better, for the verdicts."),
    Parameter("step", "common|last|integer", help="Where verdicts read the seeds. Default: common."),
    Parameter("window", "integer", help="For verdicts, average each seed's last K logged values."),
    Parameter("smooth", "double", help="Smooth the curves with this weight, such as 0.9."),
    Parameter("tokenizer", "text", help="A tokenizer.json, its folder or a model's name: shows rollouts as text."),
)
