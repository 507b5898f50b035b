"""Servers in processes of their own."""

import asyncio
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

import openai
import psutil
import pydantic
import pytest
from click.testing import CliRunner

from benchmarks.http_server import CHAT, guided_serve, scripted_serve
from benchmarks.soak import soak
from guided.cli import main
from tests.server.harness import HELLO, client_of, wait_until


class Person(pydantic.BaseModel):
    name: str = pydantic.Field(max_length=20)
    born: int = pydantic.Field(ge=1000, le=2100)


class Place(pydantic.BaseModel):
    city: Literal["Oslo", "Rome"]


ADA = "Ada Lovelace was born in 1815. Give her name and year of birth as JSON."


@pytest.fixture(scope="module")
def real(model_path):
    with guided_serve("--model", model_path, "--threads", 1, "--context", 2048) as server:
        yield server


@pytest.fixture
def chat(real):
    with client_of(real.url) as client:
        yield client.chat.completions


def test_it_listens_on_loopback_alone(real):
    sockets = psutil.Process(real.process.pid).net_connections()
    assert [found.laddr.ip for found in sockets if found.status == psutil.CONN_LISTEN] == ["127.0.0.1"]


def test_the_official_client_parses_and_streams(chat):
    options = {"model": "any", "messages": [{"role": "user", "content": ADA}], "response_format": Person}
    person = chat.parse(**options).choices[0].message.parsed
    assert person.name.startswith("Ada")
    with chat.stream(**options) as stream:
        deltas = [event.delta for event in stream if event.type == "content.delta"]
    assert len(deltas) > 3
    assert Person.model_validate_json("".join(deltas)).name.startswith("Ada")


def test_the_official_client_makes_a_tool_round_trip(chat):
    messages = [{"role": "user", "content": "What is the weather in Oslo?"}]
    options = {"model": "any", "messages": messages, "tools": [openai.pydantic_function_tool(Place)]}
    asked = chat.parse(**options, tool_choice="required", parallel_tool_calls=False).choices[0]
    (call,) = asked.message.tool_calls
    assert (asked.finish_reason, call.function.parsed_arguments) == ("tool_calls", Place(city="Oslo"))
    messages += [asked.message, {"role": "tool", "tool_call_id": call.id, "content": "It is 17 degrees."}]
    answer = chat.create(**options, tool_choice="none", extra_body={"guided_regex": r"It is \d\d degrees"})
    assert answer.choices[0].message.content == "It is 17 degrees"


def test_pydantic_ai_works_unchanged(real):
    from pydantic_ai import Agent, NativeOutput
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    async def run():
        model = OpenAIChatModel("any", provider=OpenAIProvider(base_url=f"{real.url}/v1", api_key="unused"))
        by_tool = await Agent(model, output_type=Person).run(ADA)
        async with Agent(model, output_type=NativeOutput(Person)).run_stream(ADA) as streamed:
            return by_tool.output, await streamed.get_output()

    assert [type(output) for output in asyncio.run(run())] == [Person, Person]


def test_a_port_in_use_is_one_line_before_any_model_loads():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = CliRunner().invoke(main, ["serve", "--port", str(port), "--model", "missing.gguf"])
    assert result.exit_code == 2
    assert result.stderr.startswith(f"Error: cannot listen on 127.0.0.1 port {port}")


def test_sigterm_finishes_running_and_queued_requests_then_exits():
    body = {"messages": HELLO, "guided_regex": "[a-z]{300}"}
    with scripted_serve() as server, ThreadPoolExecutor(20) as clients:
        children = psutil.Process(server.process.pid).children(recursive=True)
        answers = [clients.submit(server.chat, body | {"stream": n % 2 == 0}) for n in range(20)]
        wait_until(lambda: server.metric("guided_requests_in_hand") + sum(a.done() for a in answers) >= 20)
        assert not all(answer.done() for answer in answers)
        server.process.terminate()
        assert [answer.result()[1:] for answer in answers] == [("stop", 300)] * 20
        assert server.process.wait() == 0
    assert children
    assert not any(child.is_running() for child in children)


def test_a_second_ctrl_c_ends_streams_with_an_error():
    body = {"messages": HELLO, "stream": True, "guided_regex": "[a-z]{30000}", "max_tokens": 30_000}
    with scripted_serve() as server, server.send(CHAT, body) as response:
        server.process.send_signal(signal.SIGINT)
        listeners = psutil.Process(server.process.pid).net_connections
        wait_until(lambda: all(found.status != psutil.CONN_LISTEN for found in listeners()))
        server.process.send_signal(signal.SIGINT)
        assert b'"code":"shutting_down"' in response.read().splitlines()[-2]


def test_soak():
    with scripted_serve() as server:
        report = soak(server)
    assert report.outcomes == {"valid": 400, "refused": 50, "dropped": 50}
    assert report.left_in_use == 0
    assert report.megabytes[-1] - report.megabytes[1] < 10
