"""`guided pull`."""

import click

from guided.models import DEFAULT_MODEL, DEFAULT_WEIGHT_TYPE, WEIGHT_TYPES, pull


@click.command("pull")
@click.argument("model", default=DEFAULT_MODEL)
@click.option(
    "--type",
    "weight_type",
    metavar="TYPE",
    help=f"The weight type: one that a repo of GGUF files has, or for safetensors one of "
    f"{', '.join(WEIGHT_TYPES)} ({DEFAULT_WEIGHT_TYPE} by default).",
)
def command(model: str, weight_type: str | None) -> None:
    """Fetch a model and print the path of its GGUF file.

    MODEL is a Hugging Face repo (owner/name or owner/name:Q4_K_M), a folder of safetensors or a GGUF file.
    Without it, the default model is fetched.
    """
    click.echo(pull(model, weight_type))
