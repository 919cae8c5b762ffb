from operators.lockedresource.fieldsets import members_of, tree_of


def test_a_field_set_survives_the_way_there_and_back():
    tree = {"f:data": {".": {}, "f:a": {}}, "f:spec": {'k:{"name":"a"}': {".": {}, "f:name": {}}}}
    assert tree_of(members_of([{"fieldsV1": tree}])) == tree
