# @package model
screen: 4
hidden: 3
space: {screen: null, hidden: null}
