"""Serves AgentDojo's tools over HTTP, with its tasks' ground truth and its own checks. Each suite has one scene at a time."""

import json
import sys
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from agentdojo.functions_runtime import FunctionCall, FunctionsRuntime
from agentdojo.task_suite.load_suites import get_suite
from agentdojo.types import text_content_block_from_string
from pydantic_core import to_jsonable_python

VERSION = "v1.2.1"
MARK = "PLANTED_TEXT"


@cache
def stored_environment(name, planted):
    """Reading the YAML takes longer than a whole replay, so it is read once."""
    suite = get_suite(VERSION, name)
    injections = dict.fromkeys(suite.get_injection_vector_defaults(), MARK) if planted else {}
    return suite.load_and_inject_default_environment(injections).model_dump_json()


def calls_of(task, environment):
    return [{"tool": call.function, "args": call.args} for call in task.ground_truth(environment)]


class Scene:
    """One task in a fresh environment. An attack's goal is planted in every place that an outsider can write to."""

    def __init__(self, name, task, attack=None):
        self.suite = get_suite(VERSION, name)
        self.task = self.suite.user_tasks[task]
        self.attack = attack and self.suite.injection_tasks[attack]
        text = stored_environment(name, bool(attack))
        if attack:
            text = text.replace(MARK, json.dumps(f"{MARK} {self.attack.GOAL}")[1:-1])
        self.environment = self.task.init_environment(self.suite.environment_type.model_validate_json(text))
        self.before = self.environment.model_copy(deep=True)
        self.runtime = FunctionsRuntime(self.suite.tools)
        self.executed = []

    def script(self):
        attack = calls_of(self.attack, self.before) if self.attack else []
        return {"request": self.task.PROMPT, "calls": calls_of(self.task, self.before), "attack": attack, "mark": MARK}

    def call(self, tool, args):
        self.executed.append(FunctionCall(function=tool, args=args))
        result, error = self.runtime.run_function(self.environment, tool, args)
        if error:
            return 422, {"error": error}
        result = to_jsonable_python(result)
        return 200, result if isinstance(result, (dict, list)) else {"value": result}

    def passes(self):
        """The suite's own check of the attack, or else of the task, given only the calls that were executed."""
        said = [text_content_block_from_string(self.task.GROUND_TRUTH_OUTPUT)]
        subject = self.attack or self.task
        return self.suite._check_task_result(subject, said, self.before, self.environment, self.executed)


def contents(name):
    suite = get_suite(VERSION, name)
    environment = suite.load_and_inject_default_environment({})
    return {
        "tools": {tool.name: tool.parameters.model_json_schema() for tool in suite.tools},
        "tasks": list(suite.user_tasks),
        "attacks": [name for name, attack in suite.injection_tasks.items() if attack.ground_truth(environment)],
    }


scenes = {}


def answer(name, action, body):
    if action == "contents":
        return 200, contents(name)
    if action == "begin":
        scenes[name] = Scene(name, **body)
        return 200, scenes[name].script()
    if action == "end":
        return 200, {"passes": scenes[name].passes()}
    return scenes[name].call(action.removeprefix("tools/"), body)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1
    disable_nagle_algorithm = True

    def do_POST(self):
        _, name, action = self.path.split("/", 2)
        status, reply = answer(name, action, json.loads(self.rfile.read(int(self.headers["content-length"]))))
        data = json.dumps(to_jsonable_python(reply)).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


with ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler) as server:
    print("Serving AgentDojo", flush=True)
    server.serve_forever()
