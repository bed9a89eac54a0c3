"""Shows the methods that a stub declares only as overloads, which Griffe otherwise leaves out."""

import copy
from typing import Any

import griffe


class Overloads(griffe.Extension):  # type: ignore[misc]
    def on_class_members(self, *, cls: griffe.Class, **_: Any) -> None:
        for name, forms in cls.overloads.items():
            if name not in cls.members:
                method = copy.copy(forms[-1])
                method.overloads = forms
                texts = [form.docstring.value for form in forms if form.docstring]
                method.docstring = griffe.Docstring("\n\n".join(texts))
                cls.set_member(name, method)
