"""The few fields of CoreNLP's `Document` message that a parser fills."""

from typing import Any

from google.protobuf import descriptor_pb2, message_factory, wrappers_pb2

from twigline.model.tree import Tree
from twigline.model.words import leaf_lines

_MESSAGES = {
    "ParseTree": "ParseTree[] child 1, string value 2",
    "Token": "string word 1, string pos 2, string value 3, string before 5, string after 6, "
    "string originalText 7, uint32 beginChar 11, uint32 endChar 12, "
    "uint32 codepointOffsetBegin 74, uint32 codepointOffsetEnd 75",
    "Sentence": "Token[] token 1, uint32 tokenOffsetBegin 2, uint32 tokenOffsetEnd 3, "
    "uint32 sentenceIndex 4, uint32 characterOffsetBegin 5, uint32 characterOffsetEnd 6, "
    "ParseTree parseTree 7",
    "Document": "string text 1, Sentence[] sentence 2",
}


def _document_class() -> Any:
    kinds = descriptor_pb2.FieldDescriptorProto
    scalars = {"string": kinds.TYPE_STRING, "uint32": kinds.TYPE_UINT32}
    file = descriptor_pb2.FileDescriptorProto(name="corenlp.proto", package="corenlp")
    for name, fields in _MESSAGES.items():
        message = file.message_type.add(name=name)
        for kind, field, number in map(str.split, fields.split(", ")):
            message.field.add(
                name=field,
                number=int(number),
                label=kinds.LABEL_REPEATED if kind.endswith("[]") else kinds.LABEL_OPTIONAL,
                type=scalars.get(kind, kinds.TYPE_MESSAGE),
                type_name=None if kind in scalars else kind.removesuffix("[]"),
            )
    return message_factory.GetMessages([file])["corenlp.Document"]


Document = _document_class()


def fill_tree(root: Any, tree: Tree) -> None:
    root.value = "ROOT"
    nodes: list[Any] = []
    leaves = leaf_lines(tree.words).split("\n")
    for (enclosing, opened), tag, leaf in zip(tree.walk(), tree.tags, leaves, strict=False):
        parent = nodes[enclosing[-1]] if enclosing else root
        for node in opened:
            parent = parent.child.add(value=tree.labels[node])
            nodes.append(parent)
        parent.child.add(value=tag).child.add(value=leaf)


def delimited(text: str, sentences: list[bytes]) -> list[bytes]:
    """Messages written end to end read as one, so each sentence is a `Document` of its own."""
    chunks = [Document(text=text).SerializeToString(), *sentences]
    length = wrappers_pb2.UInt64Value(value=sum(map(len, chunks))).SerializeToString()
    return [length[1:], *chunks]  # Without its field's tag, that is a bare varint.
