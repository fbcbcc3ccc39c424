"""What an audit and the decisions on it mean for passages that another system has cut, cleaned and retrieved."""
