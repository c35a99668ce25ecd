"""A visitor that speaks Streamlit's protocol itself. Thirty browsers would take both cores."""

import time
import uuid

import requests
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.sync.client import connect


class Visitor:
    def __init__(self, address):
        self.address, self.http = address, requests.Session()
        self.http.trust_env = False
        self.http.headers["Connection"] = "close"  # the server may drop an idle one at any moment
        self.http.get(f"{address}/_stcore/health")
        token = self.http.cookies["_streamlit_xsrf"]
        self.http.headers["X-Xsrftoken"] = token
        self.socket = connect(
            address.replace("http", "ws") + "/_stcore/stream",
            subprotocols=["streamlit"],
            max_size=None,
            max_queue=None,
            proxy=None,
        )
        self.states, self.uploaded, self.problems = {}, None, []
        self.boxes, self.segments, self.sections = {}, {}, {}
        self.rerun()

    def _messages(self):
        while True:
            raw = self.socket.recv(timeout=120)
            self.received += raw
            yield ForwardMsg.FromString(raw)

    def rerun(self, *clicks, seconds=None):
        """Seconds until the whole page has come. With `seconds`, it waits only so long."""
        request, start = BackMsg(), time.perf_counter()
        request.rerun_script.widget_states.widgets.extend([*self.states.values(), *clicks])
        self.socket.send(request.SerializeToString())
        if seconds:
            return time.sleep(seconds)
        self.received, self.sliders, self.buttons, self.groups = b"", {}, {}, []
        for message in self._messages():
            element = message.delta.new_element
            kind = element.WhichOneof("type")
            if message.HasField("new_session"):
                self.session = message.new_session.initialize.session_id
            elif message.delta.add_block.HasField("tab_container"):
                self.tabs = message.delta.add_block.tab_container.id
            elif (section := message.delta.add_block.expandable).label:
                self.sections[section.label] = section.id
            elif kind == "selectbox":
                self.boxes[element.selectbox.label] = element.selectbox.id
            elif kind == "button_group":
                group = element.button_group
                self.segments |= {option.content: group.id for option in group.options}
                self.groups.append(group)
            elif kind in ("button", "menu_button") and not getattr(element, kind).disabled:
                self.buttons[getattr(element, kind).label] = getattr(element, kind)
            elif kind in ("text_input", "number_input"):
                self.boxes[getattr(element, kind).label] = getattr(element, kind).id
            elif kind == "slider" and not element.slider.disabled:
                self.sliders[element.slider.label] = element.slider
            elif kind == "file_uploader":
                self.uploader = element.file_uploader.id
            elif kind == "exception" or (
                kind == "alert" and element.alert.format == element.alert.ERROR
            ):
                self.problems.append(str(element))
            elif message.HasField("script_finished") and (
                message.script_finished != message.FINISHED_EARLY_FOR_RERUN
            ):
                break
        # As in a browser, a widget that has left the page loses its value.
        self.states = {
            name: state for name, state in self.states.items() if state.id.encode() in self.received
        }
        return time.perf_counter() - start

    def upload(self, name, content):
        request = BackMsg()
        request.file_urls_request.request_id = str(uuid.uuid4())
        request.file_urls_request.session_id = self.session
        request.file_urls_request.file_names.append(name)
        self.socket.send(request.SerializeToString())
        reply = next(each for each in self._messages() if each.HasField("file_urls_response"))
        urls = reply.file_urls_response.file_urls[0]
        self.http.put(
            self.address + urls.upload_url, files={name: (name, content)}
        ).raise_for_status()
        if self.uploaded:  # as the browser does
            self.http.delete(self.address + self.uploaded.delete_url)
        state, self.uploaded = WidgetState(id=self.uploader), urls
        state.file_uploader_state_value.uploaded_file_info.add(
            name=name, size=len(content), file_id=urls.file_id, file_urls=urls
        )
        self.states = {"upload": state}
        return self.rerun()

    def _set(self, widget, seconds=None, **value):
        self.states[widget] = WidgetState(id=widget, **value)
        return self.rerun(seconds=seconds)

    def slide(self, label, option):
        return self._set(self.sliders[label].id, string_array_value={"data": [option]})

    def press(self, option):
        return self._set(self.segments[option], string_array_value={"data": [option]})

    def click(self, label):
        return self.rerun(WidgetState(id=self.buttons[label].id, trigger_value=True))

    def pick(self, menu, option):
        picked = {"data": option}
        return self.rerun(WidgetState(id=self.buttons[menu].id, string_trigger_value=picked))

    def enter(self, label, number):
        return self._set(self.boxes[label], double_value=number)

    def choose(self, label, option, seconds=None):
        """Choose from a list, or type a text."""
        return self._set(self.boxes[label], seconds, string_value=option)

    def open_tab(self, title):
        return self._set(self.tabs, string_value=title)

    def unfold(self, label):
        return self._set(self.sections[label], bool_value=True)

    def leave(self):
        self.socket.close()
